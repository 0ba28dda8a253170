select
  c.origem,
  c.COD_PEDIDO,
  c.TPO_LINHA as TPO_APOIO,
  nullif(c.DAT_PEDIDO, date '1800-01-01') as DAT_PEDIDO,
  c.NOM_MUNICIPIO,
  e.TPO_SITUACAO_COMUM as TPO_SITUACAO,
  c.VAL_PEDIDO,
  c.VAL_APROVADO
from silver.credito c
left join silver.estados e on e.COD_ORIGEM = c.origem and e.TPO_SITUACAO = c.TPO_SITUACAO
