from mdbridge.cli import main

main()
