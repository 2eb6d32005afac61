from pmbgnp.cli import main

main()
