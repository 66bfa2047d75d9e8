kiln_add_test_program(survey)
target_sources(test_survey PRIVATE ../../benchmarks/survey/draw.cpp ../../benchmarks/survey/matrices.cpp)
