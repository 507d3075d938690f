# Why each training technique matters. The claims and bands are [ours].
studies: [activations, initialization, batch_norm, capacity, optimizers, schedules, random_search, bagging]
