"""The experiments behind every figure in the docs: ``python -m experiments NAME``.

An experiment is a module with a docstring and these members:

``PAGE``
    The file that shows its tables, from the root of the repository.
``PARTS``
    A `common.Part` by name. Each is stored in ``results/<experiment>_<part>.csv``, or
    in ``results/<experiment>.csv`` if it has the experiment's name.
``tables(results)``
    Rows of text by title, from a frame for each part that has results. A table goes
    after the page's line ``<!-- table: TITLE -->``. Without it, each part's rows
    are shown as they are stored.
``OPTIONS``
    Only if it has flags of its own: the keywords of ``add_argument`` for each.
"""

EXPERIMENTS = {
    "tables": "paper.tables",
    "new_rows": "paper.new_rows",
    "grid_search": "paper.grid_search",
    "accuracy": "paper.comparison.accuracy",
    "cross_space": "paper.cross_space",
    "field": "field.experiment",
    "searches": "field.searches.experiment",
    "workflow": "field.workflow.experiment",
    "batches": "batches.experiment",
    "messy_tables": "field.messy_tables",
    "collections": "collections.experiment",
    "screening": "screening.experiment",
    "ablation": "ablation",
    "domains": "domains.experiment",
    "gw_ablation": "domains.ablation",
    "features": "models.features",
    "geodesics": "models.geodesics",
    "dictionary": "models.dictionary",
    "rbm": "models.rbm",
    "encoder": "models.encoder",
    "benchmark": "performance",
    "readme": "readme",
}
