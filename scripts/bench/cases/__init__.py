"""The benchmark's cases, in a module for each topic. Importing one adds its cases."""
