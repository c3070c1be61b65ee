"""The npm ecosystem: npm, pnpm, Yarn and Bun."""
