# What tests/import/subject_spec.lua runs: the program with one more subject, which is its file and a
# line in the list, and a check of every declaration.

TOY_SOURCES = tests/import/toy_subject.c $(GEN)/toy_subjects.c

$(GEN)/toy_subjects.c: parser/load/subjects.c
	@mkdir -p $(@D)
	sed '$$ i ADD(toy);' $< > $@

$(BUILD)/toy/traceLua: $(filter-out %/load/subjects.o,$(SHARED_OBJECTS)) \
		$(call objects,$(PROGRAM_SOURCES) $(TOY_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $^ $(PROGRAM_LIBS) $(RUNTIME_LIBS) $(PARSER_LIBS) -o $@

$(BUILD)/toy/declarations: $(PARSER_OBJECTS) $(call objects,tests/import/declarations.c)
	@mkdir -p $(@D)
	$(LINK) $^ $(PARSER_LIBS) -o $@

$(call objects,tests/import/declarations.c): $(PROTO_SOURCES)

specs: $(BUILD)/toy/traceLua $(BUILD)/toy/declarations
