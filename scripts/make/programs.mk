# The command and the Lua module.

all: $(PARSER_OBJECTS)
