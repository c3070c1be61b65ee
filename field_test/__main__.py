from field_test.cli import main

main()
