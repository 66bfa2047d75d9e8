# Writes the file OUTPUT, which lists the symbols of OBJECTS in the namespace kiln as a DLL's exports.
# MinGW would export the standard library's templates too, and a DLL can have only 65,535 names.
execute_process(COMMAND ${NM} --extern-only --defined-only ${OBJECTS} OUTPUT_FILE ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${OUTPUT} symbols REGEX " _Z(T[VIS])?NK?[RO]?4kiln")
list(TRANSFORM symbols REPLACE "^[0-9a-f]+ [BDR] (.*)" "\\1 DATA")
list(TRANSFORM symbols REPLACE "^[0-9a-f]+ . " "")
list(REMOVE_DUPLICATES symbols)
list(JOIN symbols "\n" symbols)
file(WRITE ${OUTPUT} "EXPORTS\n${symbols}\n")
