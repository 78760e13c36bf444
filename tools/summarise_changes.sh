#!/bin/sh
# Prints, as Markdown, how the results of the root and of each profile differ from those of a commit:
#   sh tools/summarise_changes.sh COMMIT
set -eu
base=$1
echo "## Results against $base"
is_changed=
for workspace in . profiles/*; do
    if [ ! -d "$workspace/predictions" ] ||
        git diff --quiet "$base" -- "$workspace/predictions" "$workspace/metrics"; then
        continue
    fi
    is_changed=yes
    if [ "$workspace" = . ]; then name="The root"; else name=$workspace; fi
    printf '\n### %s\n\n' "$name"
    (
        cd "$workspace"
        if [ -z "$(git ls-tree "$base" predictions)" ]; then
            echo "It is new."
            exit
        fi
        if [ -n "$(git ls-tree "$base" headline)" ]; then
            dvc metrics diff --md "$base"
        else
            echo "That commit has no headline figures to compare with."
        fi
        # Indented, the output stays text whatever a cell is called. A refusal is a finding too.
        echo
        numbench compare "$base" workspace 2>&1 | sed 's/^/    /'
    )
done
[ -n "$is_changed" ] || printf '\nNo prediction or metric differs.\n'
