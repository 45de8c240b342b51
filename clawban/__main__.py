from clawban.cli import main

main()
