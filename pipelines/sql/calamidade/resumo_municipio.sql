select
  NOM_MUNICIPIO,
  count(*) as QTD_PEDIDOS,
  count(*) filter (where TPO_SITUACAO = 'PENDENTE') as QTD_PENDENTES,
  cast(sum(VAL_PEDIDO) as decimal(18, 2)) as VAL_PEDIDO,
  cast(sum(VAL_APROVADO) as decimal(18, 2)) as VAL_APROVADO,
  cast(sum(case when TPO_SITUACAO = 'PAGO' then VAL_APROVADO else 0 end) as decimal(18, 2)) as VAL_PAGO
from gold.pedidos
group by NOM_MUNICIPIO
order by NOM_MUNICIPIO
