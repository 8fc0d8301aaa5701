from archive_site.cli import main

main()
