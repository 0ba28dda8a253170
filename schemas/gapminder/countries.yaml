# These names have no family prefix, so texts keep their case and accents, and a null stays null.
- { input: country, output: geo, required: true, unique: true }
- { input: name, output: name, required: true }
- { input: iso3166_1_alpha2, output: iso_alpha2, pattern: "[A-Z]{2}" }
- { input: iso3166_1_numeric, output: iso_numeric, type: int }
- { input: world_4region, output: region }
- { input: income_groups, output: income_group }
- { input: un_state, output: is_un_state, type: boolean }
- { input: latitude, output: latitude, type: double, decimal: ".", min: -90, max: 90 }
- { input: longitude, output: longitude, type: double, decimal: ".", min: -180, max: 180 }
