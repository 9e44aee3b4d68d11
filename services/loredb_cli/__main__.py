"""`python -m loredb_cli`, which is the `loredb` command."""

from loredb_cli.main import main

main()
