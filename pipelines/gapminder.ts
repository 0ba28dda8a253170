// Indicators by country and year. The real data is Gapminder's (gapminder.org), under CC BY 4.0; the fixtures are made up.
import { definePipeline } from "cupel";

const datapoints = (indicator: string): string =>
  `countries-etc-datapoints/ddf--datapoints--${indicator}--by--geo--time.csv`;

export default definePipeline({
  name: "gapminder",
  description: "Gapminder's indicators as one long fact and a star",

  params: {
    base_url: { default: "", description: "A copy of ddf--gapminder--systema_globalis. With none, the fixtures." },
    files: {
      default: [
        "gdppercapita_us_inflation_adjusted",
        "internet_users",
        "children_per_woman_total_fertility_with_projections",
      ].map(datapoints),
      description: "The indicator files, as paths under base_url.",
    },
  },

  bronze: [
    {
      source: "gapminder",
      http: {
        baseUrl: "${params.base_url}",
        files: ["ddf--entities--geo--country.csv", "${params.files}"],
        fixtures: "../fixtures/gapminder",
      },
    },
  ],

  silver: [
    {
      table: "countries",
      origem: "gapminder",
      from: { bronze: "gapminder", mask: "*_ddf--entities--geo--country.csv" },
      schemaMap: "../schemas/gapminder/countries.yaml",
    },
    {
      table: "datapoints",
      origem: "gapminder",
      from: { bronze: "gapminder", mask: "*_ddf--datapoints--*.csv", all: true },
      schemaMap: "../schemas/gapminder/datapoints.yaml",
      // 20260407_100000_ddf--datapoints--internet_users--by--geo--time.csv
      derived: { indicator: "split_part(ficheiro_origem, '--', 3)" },
    },
  ],

  gold: [
    { table: "fact_indicator", sql: "sql/gapminder/fact_indicator.sql" },
    { table: "dim_country", sql: "sql/gapminder/dim_country.sql" },
    { table: "dim_indicator", sql: "sql/gapminder/dim_indicator.sql" },
    { table: "dim_year", sql: "sql/gapminder/dim_year.sql" },
  ],
});
