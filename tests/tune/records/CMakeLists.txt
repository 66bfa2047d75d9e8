kiln_add_test_program(records)
kiln_embed_records(test_records FUNCTION kiln::test::sample_records HEADER sample_records.hpp FILES version_1.json)
