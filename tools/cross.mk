# The rules behind tools/cross, which sets the variables and lists the programs.
MAKEFLAGS += --no-builtin-rules
export GTEST_BRIEF ?= 1

gtest := /usr/src/googletest/googletest
gmock := /usr/src/googletest/googlemock
googletest := $(addprefix $(out)/,gtest-all.o gmock-all.o)
test_main := $(out)/gmock_main.o
libraries := -isystem $(gtest)/include -isystem $(gmock)/include -isystem $(out)/../include
warnings := $(shell grep -o -- '-W[^"]*' tools/warnings.bzl)
strict := $(warnings) -Iinclude -I. -DSUPPORT_NO_URING -MMD -MP

include $(out)/programs.mk
-include $(shell find $(out) -name '*.d')

.PHONY: build run $(runs)
build: $(programs)
run: $(runs)

vpath %.cc $(gtest)/src $(gmock)/src
$(googletest) $(test_main): $(out)/%.o: %.cc $(out)/command
	$(compile) $(libraries) -I$(gtest) -I$(gmock) -w -c $< -o $@

$(with_faults): strict += -DRONDO_INJECT_FAULTS

vpath %.cpp $(out)
$(out)/%.o: %.cpp $(out)/command
	mkdir -p $(@D)
	$(compile) $(libraries) $(strict) -c $< -o $@

$(programs):
	$(compile) $^ $(link) -o $@

$(runs): $(out)/%.run:
	mkdir -p $(@D)
	TEST_FILE=$*.cpp timeout --kill-after=5 $${LIMIT:-120} $(runner) $< </dev/null >$(out)/$*.log 2>&1 || \
	  { tail -n 200 $(out)/$*.log; exit 1; }
	echo $* $$(grep -E '^\[  (PASSED|SKIPPED) ' $(out)/$*.log | tr -d '\r')
