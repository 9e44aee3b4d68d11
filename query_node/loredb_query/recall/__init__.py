"""From a question in plain words to the context for a prompt.

recaller.py runs a recall from start to end. Storage's candidates become a `Pool`, the stages in
stages/ give them a `Ranking`, selection.py leaves some out, and the `Packer` fills the budget.
"""
