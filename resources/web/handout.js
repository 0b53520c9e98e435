
boardsIn(document);
