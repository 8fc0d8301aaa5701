from collection.needs import Need

NEEDS: list[Need] = []
