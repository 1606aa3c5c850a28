cmake_minimum_required(VERSION 4.4)
project(metafuse_example LANGUAGES CXX)

find_package(metafuse 0.1 REQUIRED)
metafuse_add_program(train_mean train_mean.cpp)
