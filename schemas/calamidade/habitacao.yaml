# Housing applications, from ccdr_centro. The prefix of an output name picks its type and treatment.
- { input: N.º Candidatura, output: COD_PEDIDO, required: true, unique: true }
- { input: Data de Submissão, output: DAT_PEDIDO, type: date }
- { input: NIF, output: NUM_NIF }
- { input: Concelho, output: NOM_MUNICIPIO, required: true }
- { input: Tipo de Dano, output: TPO_DANO }
- { input: Tem Seguro?, output: IDT_SEGURO, domain: [SIM, NAO] }
- { input: Valor Pedido (€), output: VAL_PEDIDO, type: "decimal(18,2)", min: 0 }
- { input: Valor Aprovado (€), output: VAL_APROVADO, type: "decimal(18,2)", min: 0 }
- { input: Estado, output: TPO_SITUACAO, required: true }
