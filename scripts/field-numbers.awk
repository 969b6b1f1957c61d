# Writes a C header with PB_Message_field for each field of the top-level messages of .proto files,
# so that the code that reads bytes in place can switch on them.
BEGIN { print "#pragma once\nenum {" }
/^message / { message = $2 }
/^  message / || /^}/ { message = "" }
message && match($0, /[A-Za-z0-9_]+ = [0-9]+/) {
    print "    PB_" message "_" substr($0, RSTART, RLENGTH) ","
}
END { print "};" }
