from mdbridge.standalone.cli import main

main()
