"""What every layer above the controllers uses: errors, files, hashes and compiling."""
