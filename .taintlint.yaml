# The fixtures are broken on purpose.
exclude: ["fixtures/**"]
