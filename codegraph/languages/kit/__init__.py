"""What languages with declared types and packages share. `docs/adding-a-language.md` is a guide."""
