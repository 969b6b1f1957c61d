return { name = "sample", version = "1.2.0", api = 1, requires = { "base" } }
