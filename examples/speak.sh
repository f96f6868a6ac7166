#!/bin/sh
# Speaks each gloss. It needs jq and espeak-ng. Arguments go to espeak-ng, as in `-v de`.
#
#     fewsign run | examples/speak.sh
set -eu
jq --unbuffered -r 'select(.event == "sign") | .gloss' | while IFS= read -r gloss; do
    # On stdin, a gloss cannot be taken for an option.
    printf '%s\n' "$gloss" | espeak-ng --stdin "$@"
done
