# An activation is a set of keys for every hidden layer. Maxout needs none.
{}
