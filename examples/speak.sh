#!/bin/sh
# Speaks each gloss and each spelled word. It needs jq and espeak-ng. Arguments go to espeak-ng, as in `-v de`.
#
#     fewsign run | examples/speak.sh
set -eu
jq --unbuffered -r 'select(.event == "sign" or .event == "word") | .gloss // .text' | while IFS= read -r gloss; do
    # On stdin, a gloss cannot be taken for an option.
    printf '%s\n' "$gloss" | espeak-ng --stdin "$@"
done
