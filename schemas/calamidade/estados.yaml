# Each body's word for the state of an application, and the state that both share.
- { input: Entidade, output: COD_ORIGEM, domain: [ccdr_centro, bpf], required: true }
- { input: Estado na entidade, output: TPO_SITUACAO, required: true }
- input: Estado comum
  output: TPO_SITUACAO_COMUM
  required: true
  domain: [PENDENTE, APROVADO, PAGO, RECUSADO, DESISTIDO]
