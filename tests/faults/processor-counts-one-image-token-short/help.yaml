limitation: the symptom needs an image library and torch, which the environments lack
