"""Explains GitHub's refusal of a change to a workflow, in words that are fit to publish."""

import re

_REFUSAL = re.compile(r"refusing to allow .+ to create or update workflow")
_ADVICE = (
    " It changes `.github/workflows`, for which the token needs the `workflow` scope. Run "
    "`gh auth refresh -s workflow` and `gh auth setup-git`, or give your own token that scope "
    "(for an app or a fine-grained token, the Workflows permission)."
)


def scope_advice(output: str) -> str:
    """Return sentences to append to a refused push or merge, if its `output` names that cause."""
    return _ADVICE if _REFUSAL.search(output) else ""
