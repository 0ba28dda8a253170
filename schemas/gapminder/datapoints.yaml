# By position: the first header is `geo` or `country`, and the third is the indicator's own name.
- { input: 1, output: geo, required: true, references: silver.countries.geo }
- { input: 2, output: year, type: int, required: true }
- { input: 3, output: value, type: double, decimal: "." }
