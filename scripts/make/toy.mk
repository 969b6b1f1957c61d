# The program with one more subject, for tests/import/subject_spec.lua: its file, and a line in the
# list.

TOY_SOURCES = tests/import/toy_subject.c $(GEN)/toy_subjects.c

$(GEN)/toy_subjects.c: parser/load/subjects.c
	@mkdir -p $(@D)
	sed '$$ i ADD(toy);' $< > $@

$(BUILD)/toy/traceLua: $(filter-out %/load/subjects.o,$(SHARED_OBJECTS)) \
		$(call objects,$(PROGRAM_SOURCES) $(TOY_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $^ $(PROGRAM_LIBS) $(RUNTIME_LIBS) $(PARSER_LIBS) -o $@

specs: $(BUILD)/toy/traceLua
