/** Release 0.1.1. Version 1 of every stored format is what it wrote. */
export const RELEASE_COMMIT = "0d5d42b";
