from loredb_cli.main import main

main()
