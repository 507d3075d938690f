# An activation file holds keys that are added to every hidden layer. Maxout needs none.
{}
