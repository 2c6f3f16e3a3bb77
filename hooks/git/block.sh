# >>> codegraph: says what a change breaks. It does nothing until `codegraph init` is run.
codegraph_hook="$(git rev-parse --git-common-dir)/codegraph/hook"
if [ -r "$codegraph_hook" ]; then sh "$codegraph_hook" @EVENT@ "$@" </dev/null || exit 1; fi
# <<< codegraph
