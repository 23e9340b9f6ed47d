"""How much do a study's findings depend on careless people? `whole.audit` asks it of a `data.Data`."""
