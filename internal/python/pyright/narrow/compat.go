package narrow

// Vocabulary is the former name of LibraryFacts. Options.Vocabulary goes with it.
type Vocabulary = LibraryFacts
