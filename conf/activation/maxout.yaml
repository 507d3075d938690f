# The maximum of a unit's linear pieces, as in the paper.
# An activation file holds keys that are added to every hidden layer. Maxout needs none.
{}
