#!/bin/sh
# An agent that takes no time, so that all of a ticket's time is Clawban's.
cat >/dev/null
if [ "$CLAWBAN_ROLE" = developer ]; then
    echo done >"$(basename "$PWD").txt"
    echo '{"done": true, "summary": "Rotated the key."}'
else
    echo '{"approved": true, "summary": "Rotates the key."}'
fi
