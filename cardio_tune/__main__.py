from cardio_tune.cli.main import main

main()
