# Turns a walkthrough's code blocks into a shell script. What follows a block's language says what to do with it.
/^```./ {
    mode = $2
    if (mode ~ /^>/) print "cat " mode " " $3 " <<'END_OF_FILE'"
    # Any other word is a function of the script that runs these steps.
    else if (mode != "" && mode != "install") print mode " " $3 " <<'END_OF_FILE'"
    inside = mode != "install" && $1 != "```text"
    next
}
/^```$/ {
    if (inside && mode != "") print "END_OF_FILE"
    inside = 0
}
inside && /^cargo / { print "cp \"$LOCK\" Cargo.lock" }
inside { print }
