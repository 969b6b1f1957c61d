"""The parts of tracelua-fleet; command.py is where it starts."""
