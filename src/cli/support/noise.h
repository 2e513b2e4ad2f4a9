/* Repeatable test frames, for the self-check and the benchmark. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/** The one value that noise never has, so that a search for it reads every byte. */
#define CLI_NOISE_ABSENT 255

/** Makes about `density` of the bytes, at random places, random and non-zero, and the rest 0. */
void cli_fill_noise(uint8_t *bytes, size_t size, double density, uint32_t seed);
