select
  h.origem,
  h.COD_PEDIDO,
  'HABITACAO' as TPO_APOIO,
  -- Silver writes an unknown date as 1800-01-01.
  nullif(h.DAT_PEDIDO, date '1800-01-01') as DAT_PEDIDO,
  h.NOM_MUNICIPIO,
  e.TPO_SITUACAO_COMUM as TPO_SITUACAO,
  h.VAL_PEDIDO,
  h.VAL_APROVADO
from silver.habitacao h
left join silver.estados e on e.COD_ORIGEM = h.origem and e.TPO_SITUACAO = h.TPO_SITUACAO
