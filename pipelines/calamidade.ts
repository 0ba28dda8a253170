// Applications for disaster aid, from two bodies that each send a file of their own design. The files are made up.
import { definePipeline } from "cupel";

// A state that the mapping file lacks leaves TPO_SITUACAO null, and the gate then keeps that body's last good slice.
const pedidos = {
  table: "pedidos",
  mode: "replaceOrigem",
  columns: { COD_PEDIDO: { unique: true }, TPO_SITUACAO: { required: true } },
} as const;

export default definePipeline({
  name: "calamidade",
  description: "Disaster aid for homes and businesses, by municipality (made-up data)",
  locale: "pt-PT",
  timezone: "Europe/Lisbon",

  bronze: [
    { source: "ccdr", origem: "ccdr_centro", folder: { path: "../fixtures/calamidade/ccdr_centro" } },
    { source: "bpf", origem: "bpf", folder: { path: "../fixtures/calamidade/bpf" } },
    { source: "referencia", folder: { path: "../fixtures/calamidade/referencia" } },
  ],

  silver: [
    {
      table: "estados",
      from: { bronze: "referencia", mask: "*_estados.csv" },
      schemaMap: "../schemas/calamidade/estados.yaml",
      quality: { unique: [["COD_ORIGEM", "TPO_SITUACAO"]] },
    },
    {
      table: "habitacao",
      origem: "ccdr_centro",
      from: { bronze: "ccdr", mask: "*_HabSimplificado.csv" },
      schemaMap: "../schemas/calamidade/habitacao.yaml",
      // Typed by hand, so a few bad rows are set aside in rejects.habitacao and the rest are published.
      quality: { onFail: "quarantine", minScore: 0.95 },
    },
    {
      table: "credito",
      origem: "bpf",
      from: { bronze: "bpf", mask: "*_LinhasCredito.csv" },
      read: { stopAt: "^Total$", nullValues: ["-", "n.d."] },
      schemaMap: "../schemas/calamidade/credito.yaml",
      quality: { checks: { aprovado_ate_ao_pedido: "VAL_APROVADO <= VAL_PEDIDO" } },
    },
  ],

  gold: [
    { ...pedidos, origem: "ccdr_centro", sql: "sql/calamidade/pedidos_habitacao.sql" },
    { ...pedidos, origem: "bpf", sql: "sql/calamidade/pedidos_credito.sql" },
    { table: "resumo_municipio", sql: "sql/calamidade/resumo_municipio.sql" },
  ],

  // This writes JSON files only. Add `to: "fila"` to send each message to the environment's queue as well.
  deliver: [
    {
      name: "municipios",
      from: { table: "gold.resumo_municipio" },
      key: ["NOM_MUNICIPIO"],
      layout: {
        municipio: "NOM_MUNICIPIO",
        pedidos: { total: "QTD_PEDIDOS", pendentes: "QTD_PENDENTES" },
        euros: { pedido: "VAL_PEDIDO", aprovado: "VAL_APROVADO", pago: "VAL_PAGO" },
      },
    },
  ],
});
