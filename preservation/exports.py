from collection.exports import Export

FORMATS: dict[str, Export] = {}
